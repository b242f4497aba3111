purpose: Is the node's name valid, and not another node's?
description: >-
  Capitals and dots are fine, and the name need not resolve. The join token shows only the servers' names. A Rancher API
  token or --kubeconfig shows every node's, and `prejoin compare` finds duplicates among a fleet's reports.
findings:
  invalid:
    message: Kubernetes would refuse to register a node of this name
    symptom: "Invalid value: a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters"
    logs: ["Unable to register node*a lowercase RFC 1123 subdomain", "Unable to register node*must be no more than 63"]
    ambiguous_logs: ["a lowercase RFC 1123 subdomain must consist"]
    fixes:
      - where: node
        applicability: unsafe
        when: not has_node_name_setting
        description: Rename the host.
        command: echo {{valid_name}} > /etc/hostname && hostname {{valid_name}}
      - where: node
        applicability: manual
        when: has_node_name_setting
        description: Give the node a name of at most 63 letters, digits, hyphens and dots, such as {{valid_name}}
  taken:
    message: Another node of the cluster has this name
    symptom: Node password rejected, duplicate hostname or contents of '/etc/rancher/node/password' may not match
    logs: ["Node password rejected"]
    # A proxy or a firewall between the etcd members gives this line too.
    ambiguous_logs: ["duplicate node name found"]
    fixes:
      - where: node
        applicability: manual
        description: Give this node a unique host name or node-name.
      - where: node
        applicability: manual
        when: not is_etcd_member
        description: On a node without etcd, with-node-id also makes the name unique.
      - where: cluster
        applicability: manual
        description: Only if this machine replaces a node that is permanently gone, first remove the node {{name}} from the cluster.
  not-unique:
    message: The name is legal, and the next node is likely to have it too
    fixes:
      - where: node
        applicability: manual
        description: Give the host a name of its own, or set node-name.
  cloned-id:
    message: Rancher would give this node the machine, roles and name of the node that it was cloned from
    fixes:
      - where: node
        applicability: manual
        description: If this node is a clone, run rancher-system-agent-uninstall.sh on it and delete {{path}} before you register it. Remove that file from the template too.
  address-in-use:
    message: Two nodes with one address break the pod network and kubelet requests
    fixes:
      - where: cluster
        applicability: manual
        description: If {{node}} is permanently gone, or is this machine under an earlier name, remove it from the cluster. Otherwise give this node another address.
  stale-password:
    message: The cluster still stores the node password of an earlier node with this name
    symptom: Node password rejected, duplicate hostname or contents of '/etc/rancher/node/password' may not match
    transient: true
    fixes:
      - where: node
        applicability: manual
        description: Restore /etc/rancher/node/password from the earlier node, or give this node another name.
      - where: cluster
        applicability: unsafe
        description: Only if no other machine is joining under this name, delete the stored password.
        command: kubectl -n kube-system delete secret {{name}}.node-password.{{program}}
