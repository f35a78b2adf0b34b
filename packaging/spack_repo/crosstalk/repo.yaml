repo:
  namespace: crosstalk
  api: v2.0
