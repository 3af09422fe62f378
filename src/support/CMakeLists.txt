hone_library(support fmt::fmt-header-only Threads::Threads ${CMAKE_DL_LIBS})
