apiVersion: apps/v1
kind: Deployment
metadata:
  name: keelson-webhook
  namespace: keelson-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: keelson-webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/name: keelson-webhook
    spec:
      serviceAccountName: keelson-webhook
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: keelson-webhook
      containers:
        - name: webhook
          # Build the Dockerfile, and name the result in your kustomization's images.
          image: localhost/keelson:dev
          args:
            - webhook
            - --listen=:9443
            - --status-listen=:8080
            - --tls-cert-file=/tls/tls.crt
            - --tls-key-file=/tls/tls.key
          ports:
            - name: reviews
              containerPort: 9443
            - name: status
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: status
          readinessProbe:
            httpGet:
              path: /readyz
              port: status
            periodSeconds: 2
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tls
              mountPath: /tls
              readOnly: true
      volumes:
        - name: tls
          secret:
            secretName: keelson-webhook-tls
---
apiVersion: v1
kind: Service
metadata:
  name: keelson-webhook
  namespace: keelson-system
  labels:
    app.kubernetes.io/name: keelson-webhook
spec:
  selector:
    app.kubernetes.io/name: keelson-webhook
  ports:
    - name: reviews
      port: 443
      targetPort: reviews
    - name: status
      port: 8080
      targetPort: status
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: keelson-webhook
  namespace: keelson-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: keelson-webhook
