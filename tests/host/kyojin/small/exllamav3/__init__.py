# Where this fails, the real package compiles the whole extension.
import exllamav3_ext  # noqa: F401
