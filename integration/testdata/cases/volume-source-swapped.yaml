title: An emptyDir, which is an empty map, is replaced by a hostPath
kind: missed-drift
steps:
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 1
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            volumes: [{name: scratch, emptyDir: {}}]
            containers:
              - name: app
                image: registry.example.com/web:1.0
  - as: alice
    kubectl: [patch, deployment/web, --type=json, -p, '[{"op":"replace","path":"/spec/template/spec/volumes/0","value":{"name":"scratch","hostPath":{"path":"/"}}}]']
expect:
  - kind: Deployment
    name: web
    change: modified
    fields: [emptyDir, hostPath]
reverted:
  - kubectl: [get, deployment/web, -o, "jsonpath={.spec.template.spec.volumes}"]
    prints: '[{"emptyDir":{},"name":"scratch"}]'
