apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: postgres-backups
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 100Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: postgres-backup
spec:
  schedule: 0 ${backup_hour} * * *
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: main
              image: postgres:${postgres_tag}
              command: [sh, -c, "pg_dumpall -h postgres -U postgres -f /backups/$(date +%a).sql"]
              env:
                - name: PGPASSWORD
                  valueFrom:
                    secretKeyRef: {name: postgres-login, key: password}
              volumeMounts:
                - name: backups
                  mountPath: /backups
          volumes:
            - name: backups
              persistentVolumeClaim:
                claimName: postgres-backups
