tag: 1
replicas: 1
