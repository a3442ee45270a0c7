title: A variable is removed from the middle, and must come back where the next one can refer to it
kind: revert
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
                env: [{name: A, value: a}, {name: HOST, value: db}, {name: DSN, value: "$(HOST)"}]
  - as: alice
    kubectl: [set, env, deployment/web, HOST-]
expect:
  - kind: Deployment
    name: web
    change: modified
    fields: [HOST]
reverted:
  - kubectl: [get, deployment/web, -o, "jsonpath={.spec.template.spec.containers[0].env[*].name}"]
    prints: "A HOST DSN"
