add_compile_options(-Wall -Werror)
