weeks     = 1
size      = "t3"
overrides = { other = 3 }

groups = {
  set     = { days = 30 }
  unset   = {}
  another = {}
}

ports = [
  { port = 443, cidrs = ["10.0.0.0/16"] },
]
