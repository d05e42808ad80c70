# ttlguard beside an application, which finds Redis at localhost:6379. Replace the two images and the upstream.
# As a restartable init container (Kubernetes 1.29 or later), it starts before the application and stops after it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ttlguard
data:
  ttlguard.yaml: |
    listen: 127.0.0.1:6379
    admin: 0.0.0.0:9380
    upstream: redis://redis:6379
    audit: off   # one scanning proxy is enough; run that one as a Deployment of its own
    rules:
      - {match: 'cache:*', ttl: 1h}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
    spec:
      containers:
        - {name: app, image: your-application}
      initContainers:
        - name: ttlguard
          image: ttlguard
          restartPolicy: Always
          ports:
            - {name: metrics, containerPort: 9380}
          startupProbe:
            httpGet: {path: /healthz, port: 9380}
            periodSeconds: 1
            failureThreshold: 30
          volumeMounts:
            - {name: ttlguard, mountPath: /etc/ttlguard, readOnly: true}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - name: ttlguard
          configMap: {name: ttlguard}
