purpose: Are the ports that this role listens on free?
description: >-
  The kernel's socket tables are read; no port is bound. RKE2 agents need 6443 and 6444 on loopback, which conflicts with a load
  balancer on the node. Canal and RKE2's Flannel need 8081 from v1.34.11, v1.35.8 and v1.36.4.
findings:
  taken:
    message: Another process holds a port that the service needs
    symptom: "listen tcp :{{port}}: bind: address already in use"
    logs: ["bind: address already in use"]
    fixes:
      - where: node
        applicability: manual
        description: Stop that process, or move it to another port or machine. This command identifies it.
        command: ss -ltnp sport = :{{port}}
  overlay-taken:
    message: The interface that carries pod traffic between nodes cannot come up
    symptom: address already in use
    logs: ["to UP state: address already in use"]
    fixes:
      - where: node
        applicability: manual
        description: Move the port's owner to another port. This command identifies a process; `ip -d link` and `wg show` identify an interface.
        command: ss -lunp sport = :{{port}}
