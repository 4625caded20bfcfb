"""Starts as the real server does: /health answers 503 until the model is loaded and a kernel is compiled."""

import json
import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import options

arguments = options.parse()
ready = threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if ready.is_set() else 503)
        self.end_headers()
        self.wfile.write(json.dumps({"arguments": sys.argv[1:], "ready": ready.is_set()}).encode())


server = HTTPServer((arguments.host, arguments.port), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
time.sleep(3)
os.stat(Path(arguments.model) / "config.json")
__import__("gr_mix_hip").compile_hsaco()
ready.set()
threading.Event().wait()
