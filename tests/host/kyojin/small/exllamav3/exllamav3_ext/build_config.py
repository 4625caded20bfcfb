SOURCES = ["exllamav3/exllamav3_ext/bindings.cpp", "exllamav3/exllamav3_ext/twice.cu"]
