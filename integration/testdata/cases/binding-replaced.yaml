title: A binding is deleted and made again for a stronger role, which no update can change back
kind: revert
steps:
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: readers}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
      subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: bob}]
  - as: alice
    kubectl: [delete, rolebinding/readers]
  - as: alice
    kubectl: [create, rolebinding, readers, --clusterrole=admin, --user=bob]
expect:
  - kind: RoleBinding
    name: readers
    change: modified
    fields: [roleRef]
revert: recreate
reverted:
  - kubectl: [get, rolebinding/readers, -o, "jsonpath={.roleRef.name}"]
    prints: view
