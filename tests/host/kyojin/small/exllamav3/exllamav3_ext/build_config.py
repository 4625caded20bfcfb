SOURCES = ["exllamav3/exllamav3_ext/bindings.cpp"]
