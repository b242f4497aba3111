purpose: Do full-size packets reach the servers, and does the CNI's overhead fit?
description: >-
  Each RKE2 or K3s server is sent a TLS ClientHello that fills one packet. If only a small one gets a reply, the largest size
  that passes is searched for. The sizes are measured with TCP; the overlay's own UDP traffic is not tested.
findings:
  black-hole:
    message: The path to a server drops full-size packets without an ICMP error, so connections open and then stall
    symptom: "net/http: TLS handshake timeout"
    fixes:
      - where: network
        applicability: manual
        description: Raise the MTU of the tunnel or switch on the path, or allow ICMP "fragmentation needed" and "packet too big" to reach this node.
      - where: node
        applicability: manual
        when: interface
        description: Or set the MTU of {{interface}} to {{mtu}} in its network configuration.
  overlay-too-large:
    message: The pod network's packets are larger than the path carries, so large transfers between pods may stall
    fixes:
      - where: server
        applicability: manual
        when: is_canal
        description: Set calico.vethuMTU to {{pod_mtu}} in a HelmChartConfig for rke2-canal, unless that is done already.
      - where: node
        applicability: manual
        when: not is_canal
        description: Give every node's interface the MTU of the path, or set the CNI's MTU to {{pod_mtu}}.
