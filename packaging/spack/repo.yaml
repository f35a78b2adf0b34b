repo:
  namespace: crosstalk
