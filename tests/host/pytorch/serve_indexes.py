"""serve_indexes.py DIRECTORY: serves it on loopback. As AMD's, the index `amd` answers 403 for a project that it lacks."""

import functools
import sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Handler(SimpleHTTPRequestHandler):
    def send_error(self, code, *details):
        super().send_error(403 if self.path.startswith("/amd/") else code, *details)

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", 8000), functools.partial(Handler, directory=sys.argv[1])).serve_forever()
