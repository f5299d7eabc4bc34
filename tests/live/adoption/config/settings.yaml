groups:
  yaml:
    days: 30 # a month
