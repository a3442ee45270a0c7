title: A Service and a Job are deleted and made again with one change each, and get new generated values too
kind: false-drift
steps:
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {type: NodePort, selector: {app: web}, ports: [{port: 80}]}
      ---
      apiVersion: batch/v1
      kind: Job
      metadata: {name: import}
      spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: app, image: import}]}}}
  - as: alice
    kubectl: [replace, --force, -f, "-"]
    stdin: |
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {type: NodePort, selector: {app: other}, ports: [{port: 80}]}
      ---
      apiVersion: batch/v1
      kind: Job
      metadata: {name: import}
      spec: {suspend: true, parallelism: 2, completions: 1, template: {spec: {restartPolicy: Never, containers: [{name: app, image: import}]}}}
expect:
  - kind: Service
    name: web
    change: modified
    fields: [selector.app]
  - kind: Job
    name: import
    change: modified
    fields: [parallelism]
reverted:
  - kubectl: [get, service/web, -o, "jsonpath={.spec.selector.app}"]
    prints: web
