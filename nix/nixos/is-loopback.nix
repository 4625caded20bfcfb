address: builtins.match "127\\..*|::1|localhost" address != null
