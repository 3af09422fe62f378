// What the edits of fix_its.cpp refer to.
#pragma once

#define __hone_device __device__
#define __hone_both __host__ __device__

template <class __T> using __hone_class = __remove_cvref(__T);

#define __hone_zero(array)                                                                                   \
  static_assert(__is_trivially_constructible(__remove_all_extents(decltype(array))),                         \
                "an array of variable length whose elements have a constructor cannot have an initialiser"); \
  __builtin_memset(array, 0, sizeof array)

template <class __T> struct __hone_elements {
  __T *__first;

  __host__ __device__ void operator=(std::initializer_list<__T> __values) && {
    for (const __T &__value : __values)
      *__first++ = __value;
  }
};
template <class __T> __host__ __device__ __hone_elements<__T> __hone_elements_of(__T *__array) {
  return {__array};
}

// An edit in a macro or a template reaches all its uses, so these leave an operand of any other type as it
// is. Their last argument is __hone_end, by which hideFixIts finds the parenthesis.
#define __HONE_CONVERT_IF(Trait, convert, ...)                                                               \
  __builtin_choose_expr(Trait<__decay(decltype(__VA_ARGS__))>::value, convert(__VA_ARGS__), __VA_ARGS__)
#define __hone_address(operand, end) __HONE_CONVERT_IF(::std::is_pointer, __hone_to_address, operand)
#define __hone_bytes(operand, end) __HONE_CONVERT_IF(__hone_is_void_pointer, __hone_to_bytes, operand)

template <class __T> __host__ __device__ unsigned long __hone_to_address(__T *__p) {
  return (unsigned long)__p;
}
template <class __T, class... __None> __host__ __device__ int __hone_to_address(const __T &, __None...);

template <class> struct __hone_is_void_pointer : std::false_type {};
template <class __T> struct __hone_is_void_pointer<__T *> : std::is_void<__T> {};

// g++ and nvcc count a void pointer in bytes.
template <class __Pointer> struct __hone_byte_pointer {
  __Pointer &&__p;

  template <class __Count> __host__ __device__ auto operator+(__Count __n) const -> decltype(+__p) {
    return (char *)__p + __n;
  }
  template <class __Count>
  friend __host__ __device__ auto operator+(__Count __n, const __hone_byte_pointer &__self)
      -> decltype(+std::declval<__Pointer>()) {
    return __self + __n;
  }
  template <class __Count> __host__ __device__ auto operator-(__Count __n) const -> decltype(+__p) {
    return (char *)__p - __n;
  }
  template <class __Other> __host__ __device__ long operator-(__hone_byte_pointer<__Other> __other) const {
    return (char *)__p - (char *)__other.__p;
  }
  __host__ __device__ __Pointer &operator+=(long __n) const { return __p = *this + __n; }
  __host__ __device__ __Pointer &operator-=(long __n) const { return __p = *this - __n; }
  __host__ __device__ __Pointer &operator++() const { return *this += 1; }
  __host__ __device__ __Pointer &operator--() const { return *this -= 1; }
  __host__ __device__ auto operator++(int) const -> decltype(+__p) { return (char *)++*this - 1; }
  __host__ __device__ auto operator--(int) const -> decltype(+__p) { return (char *)--*this + 1; }
};

template <class __Pointer,
          class = typename std::enable_if<__hone_is_void_pointer<__decay(__Pointer)>::value>::type>
__host__ __device__ __hone_byte_pointer<__Pointer> __hone_to_bytes(__Pointer &&__p) {
  return {static_cast<__Pointer &&>(__p)};
}
template <class __T, class... __None> __host__ __device__ int __hone_to_bytes(const __T &, __None...);
