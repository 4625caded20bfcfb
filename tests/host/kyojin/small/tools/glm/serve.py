import options

options.parse()
