# setup.py imports helpers from exllamav3, whose __init__.py would compile the whole extension there
# and then. With an empty package in its place, the helpers are still found.
import os
import sys
import types

sys.modules["exllamav3"] = types.ModuleType("exllamav3")
sys.modules["exllamav3"].__path__ = [os.path.abspath("exllamav3")]
