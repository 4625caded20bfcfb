project(rocdbgapi)
