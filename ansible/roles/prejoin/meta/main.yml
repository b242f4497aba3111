---
galaxy_info:
  role_name: prejoin
  namespace: prejoin
  author: The prejoin project
  description: Runs prejoin on a host, and collects its JSON report
  license: Apache-2.0
  min_ansible_version: "2.14"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
