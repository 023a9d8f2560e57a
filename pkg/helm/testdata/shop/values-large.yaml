replicas: 5
settings: {size: large}
