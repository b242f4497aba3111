purpose: Is there a default route, and will the node register the address that the cluster can reach?
description: Without node-ip, a node takes the first address on the interface of its default route, for each IP family.
findings:
  no-default-route:
    message: The node selects its address by the default route, and Services need one too
    symptom: "unable to select an IP from default routes"
    transient: true
    logs: ["no default routes found", "unable to select an IP from default routes", "--address is a required option",
      "failed to get default interface", "Unable to find default route"]
    fixes:
      - where: node
        applicability: unsafe
        description: Add a default route, in the network's configuration too. On an isolated network it needs no gateway.
        command: ip route add default dev {{interface}} metric 1000
      - where: node
        applicability: manual
        when: needs_flannel_interface and interface
        description: Or set both node-ip and flannel-iface, under Rancher in the cluster's configuration. Services still need a route.
        config: "flannel-iface: {{interface}}"
  other-interface:
    message: The node would register an address on another network than the cluster's
    fixes:
      - where: node
        applicability: manual
        when: not rancher
        description: "Set the address in {{config_file}}. The CNI needs the interface too; for K3s that is flannel-iface: {{interface}}"
        config: "node-ip: {{address}}"
      - where: command
        applicability: manual
        when: rancher
        description: Add --internal-address {{address}}, which becomes the node-ip.
  not-local:
    message: The node's address must be one of its own
    symptom: "failed to validate nodeIP: node IP not found in the host's network interfaces"
    logs: ["failed to validate nodeIP", "failed to find interface with specified node ip", "bind: cannot assign requested address"]
    fixes:
      - where: node
        applicability: manual
        description: Set node-ip (under Rancher, --internal-address) to an address of this node. One behind NAT belongs in node-external-ip.
        config: "node-ip: {{address}}"
  flannel-interface:
    message: K3s cannot take an address from that interface
    logs: ["unable to find interface", "multiple global unicast addresses defined for"]
    fixes:
      - where: node
        applicability: manual
        description: Correct flannel-iface, and set node-ip if the interface has several addresses.
  missing-family:
    message: The node needs an address of each IP family that the cluster uses
    symptom: "cluster-cidr and node-ip must share the same IP version (IPv4, IPv6 or dual-stack)"
    logs: ["and node-ip: * must share the same IP version"]
    fixes:
      - where: node
        applicability: manual
        description: Give the node an address and a default route of that family, or list one address of each family in node-ip, with a comma and no space.
  bad-external:
    message: Rancher makes --address the node's external IP, and the service exits on anything else
    symptom: invalid node-external-ip
    fixes:
      - where: command
        applicability: manual
        description: Give --address an IP address, or omit it. A host name belongs in --node-name.
