apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
spec:
  serviceName: postgres
  selector:
    matchLabels:
      app: postgres
  template:
    metadata:
      labels:
        app: postgres
    spec:
      nodeSelector:
        disk: ssd
      containers:
        - name: main
          image: postgres:${postgres_tag}
          env:
            - name: PGDATA
              value: /data/pgdata
            # This Secret is kept outside Git.
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: postgres-login, key: password}
          ports:
            - name: sql
              containerPort: 5432
          volumeMounts:
            - name: data
              mountPath: /data
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: postgres-data
