purpose: Does each of the server's addresses accept a connection?
description: >-
  Every IPv4 and IPv6 address is tried. Clients move on from an address that refuses or drops them, so one bad address among
  good ones is a warning. A stalled handshake is a failure, because no client moves on from that. One request to each address
  has the handshake of a Go client: a post-quantum key share and, for Rancher, HTTP/2.
findings:
  refused:
    message: Nothing listens at the server's address and port
    symptom: "connect: connection refused"
    transient: true
    logs: ["curl: (7) Failed to connect", "/cacerts*connect: connection refused"]
    ambiguous_logs: ["connect: connection refused", "127.0.0.1:6444*: EOF", "127.0.0.1:6444*connection reset by peer", "failed to get CA certs",
      "Failed to validate connection to cluster", "Error while connecting to Rancher to verify CA necessity"]
    fixes:
      - where: server
        applicability: manual
        description: Start the server or load balancer there, or correct the address and port {{port}} in the URL.
      - &stale
        where: dns
        applicability: manual
        when: partly
        description: Or, if that server is gone for good, remove its address from the name's records.
      - &setting
        where: rancher
        applicability: manual
        when: from_setting
        description: Or correct Rancher's server-url setting, which the agent uses whatever --server says.
  dropped:
    message: Something between this node and the server drops the packets
    symptom: "dial tcp: i/o timeout"
    transient: true
    logs: ["curl: (28) Failed to connect", "curl: (28) Connection timed out", "/cacerts*dial tcp *: i/o timeout",
      "/cacerts*connect: connection timed out"]
    ambiguous_logs: ["dial tcp *: i/o timeout", "127.0.0.1:6444*context deadline exceeded",
      "failed to get CA certs*context deadline exceeded"]
    fixes:
      - where: network
        applicability: manual
        description: Let this node reach TCP port {{port}} there, in the server's firewall and in any security group between. If the site needs a proxy, set it.
      - *stale
      - *setting
  unreachable:
    message: There is no route from this node to the server's address
    symptom: "connect: no route to host"
    transient: true
    logs: ["/cacerts*connect: no route to host", "/cacerts*connect: network is unreachable",
      "Failed to connect to * port *No route to host"]
    ambiguous_logs: ["connect: no route to host", "connect: network is unreachable"]
    fixes:
      - where: network
        applicability: manual
        description: Check the address and this node's routes, and that the server's firewall does not reject TCP port {{port}}.
      - *stale
      - *setting
  stalled:
    message: The connection opens, and then the TLS handshake gets no answer
    symptom: "net/http: TLS handshake timeout"
    transient: true
    logs: ["/cacerts*TLS handshake timeout", "SSL connection timeout"]
    ambiguous_logs: ["TLS handshake timeout"]
    fixes:
      - where: balancer
        applicability: manual
        description: Check that the load balancer on port {{port}} has a backend that answers. If it has, suspect an MTU that is too large for the path.
  http2-broken:
    message: The load balancer negotiates HTTP/2, and then does not speak it
    symptom: "http2: frame too large"
    fixes:
      - where: balancer
        applicability: manual
        description: Remove h2 from the listener's ALPN protocols, or run the listener in HTTP mode so that it translates for its backends.
  large-client-hello:
    message: The handshake fails with the post-quantum ClientHello that Go clients send, although curl may work
    symptom: "net/http: TLS handshake timeout"
    fixes:
      - where: network
        applicability: manual
        description: >-
          That ClientHello fills a whole packet. Lower this node's MTU to the path's, or allow ICMP "fragmentation needed" on the
          path. If the MTU is right, update the firewall or load balancer that expects a ClientHello to fit in one packet.
  metadata-address:
    message: The server's name leads to a cloud metadata address, which is never a cluster
    fixes:
      - where: node
        applicability: manual
        description: Correct the URL, or the record that gives this address.
