apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: ${replicas}
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: main
          image: registry.example/shop/web:${tag}
          envFrom:
            - configMapRef:
                name: web
          env:
            - name: PUBLIC_URL
              value: https://${domain}
          ports:
            - name: http
              containerPort: 8080
