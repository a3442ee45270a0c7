apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - name: app
          image: "shop:{{ .Values.tag }}"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  tag: "{{ .Values.tag }}"
