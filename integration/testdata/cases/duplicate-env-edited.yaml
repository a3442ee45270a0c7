title: The second of two env entries of one name is edited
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
            containers:
              - name: app
                image: registry.example.com/web:1.0
                env: [{name: LEVEL, value: info}, {name: LEVEL, value: warn}]
  - as: alice
    kubectl: [patch, deployment/web, --type=json, -p, '[{"op":"replace","path":"/spec/template/spec/containers/0/env/1/value","value":"debug"}]']
expect:
  - kind: Deployment
    name: web
    change: modified
    fields: [LEVEL]
reverted:
  - kubectl: [get, deployment/web, -o, "jsonpath={.spec.template.spec.containers[0].env[*].value}"]
    prints: "info warn"
