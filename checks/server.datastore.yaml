purpose: Can this server reach its external datastore, and does it have the token to share it?
description: >-
  Each host of datastore-endpoint gets one TCP connection, which is closed at once. No credentials are sent, so the password
  and the database's contents are not checked.
findings:
  unreachable:
    message: A server cannot start without its datastore
    symptom: "creating storage endpoint: building kine: dial tcp: connect: connection refused"
    transient: true
    fixes:
      - where: network
        applicability: manual
        description: Let this node reach {{addresses}}, and make the database listen on that address. If the address is wrong, correct datastore-endpoint.
  no-token:
    message: The cluster's keys in a datastore are encrypted with the token of the first server that used it
    symptom: bootstrap data already found and encrypted with different token
    fixes:
      - where: node
        applicability: manual
        description: Unless the datastore is empty, set `token` in {{config_file}} to the contents of /var/lib/rancher/{{program}}/server/token on an existing server.
