project(rocr-debug-agent)
