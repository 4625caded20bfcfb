raise SystemExit("this server needs CUDA")
