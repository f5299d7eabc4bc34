retention = 30
