# The authority outlives the serving certificate, so renewing that leaves the caBundle as it is.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: keelson-self-signed
  namespace: keelson-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: keelson-authority
  namespace: keelson-system
spec:
  isCA: true
  commonName: keelson-authority
  duration: 87600h
  secretName: keelson-authority
  issuerRef:
    name: keelson-self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: keelson-authority
  namespace: keelson-system
spec:
  ca:
    secretName: keelson-authority
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: keelson-webhook
  namespace: keelson-system
spec:
  dnsNames: [keelson-webhook.keelson-system.svc]
  secretName: keelson-webhook-tls
  issuerRef:
    name: keelson-authority
