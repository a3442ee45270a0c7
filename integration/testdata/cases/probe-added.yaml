title: A probe and a security context are added, and revert must leave no empty block behind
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
  - as: alice
    kubectl: [patch, deployment/web, -p, '{"spec":{"template":{"spec":{"securityContext":{"runAsUser":0},"containers":[{"name":"app","securityContext":{"readOnlyRootFilesystem":false},"livenessProbe":{"httpGet":{"port":80}}}]}}}}']
expect:
  - kind: Deployment
    name: web
    change: modified
    fields: [livenessProbe, readOnlyRootFilesystem, runAsUser]
reverted:
  - kubectl: [get, deployment/web, -o, "jsonpath={.spec.template.spec.securityContext}{.spec.template.spec.containers[0].livenessProbe}{.spec.template.spec.containers[0].securityContext}"]
    prints: "{}"
