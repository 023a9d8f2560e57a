apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: keelson-webhook
webhooks:
  - name: guard.keelson.internal
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: keelson-webhook
        namespace: keelson-system
        path: /review
    # A write goes ahead whatever becomes of the webhook.
    failurePolicy: Ignore
    timeoutSeconds: 3
    sideEffects: None
    rules:
      - apiGroups: ["*"]
        apiVersions: ["*"]
        resources: ["*", "*/scale"]
        operations: [CREATE, UPDATE, DELETE]
    # The API server decides these itself, so controllers never wait for the webhook.
    matchConditions:
      - name: by-a-person
        expression: >-
          !request.userInfo.username.matches('^system:(serviceaccount:|node:|kube-|apiserver)')
          || request.?options.?fieldManager.orValue('').startsWith('kubectl')
      - name: can-be-in-git
        expression: >-
          !(request.resource.group in ['authentication.k8s.io', 'authorization.k8s.io', 'coordination.k8s.io', 'events.k8s.io'])
          && !(request.resource.group == '' && request.resource.resource == 'events')
      - name: not-a-helm-record
        expression: >-
          !(request.resource.resource == 'secrets' && request.?name.orValue('').startsWith('sh.helm.release.v1.'))
