title: A rule is added to a Role that has none, so revert must write a null back
kind: revert
steps:
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: reader}
      rules: []
  - as: alice
    kubectl: [patch, role/reader, --type=merge, -p, '{"rules":[{"apiGroups":[""],"resources":["pods"],"verbs":["get"]}]}']
expect:
  - kind: Role
    name: reader
    change: modified
    fields: [rules]
reverted:
  - kubectl: [get, role/reader, -o, "jsonpath={.rules[*].verbs}"]
    prints: ""
