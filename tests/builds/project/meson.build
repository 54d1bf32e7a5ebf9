project('greet', 'c', default_options: ['warning_level=2', 'werror=true', 'c_std=c11'])
compiler = meson.get_compiler('c')
assert(compiler.get_id() == 'gcc' and compiler.sizeof('void *') == 8)
assert(compiler.has_function('snprintf') and not compiler.has_function('no_such_function'))
assert(not compiler.has_argument('-fsanitize=thread') and not compiler.has_argument('-Wno-such-warning'))

libraries = both_libraries('greet', 'greet.c', version: '1.0.0')
test('static', executable('static', 'check.c', link_with: libraries.get_static_lib()))
test('shared', executable('shared', 'check.c', link_with: libraries.get_shared_lib()))
