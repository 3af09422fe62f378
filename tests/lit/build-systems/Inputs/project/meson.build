project('uses-hone', 'cuda', 'cpp', default_options: ['warning_level=2', 'werror=true', 'buildtype=debugoptimized'])

runtime = dependency('cuda', modules: ['cudart'])
test('whole', executable('whole', 'main.cpp', 'compute.cu', dependencies: runtime))
