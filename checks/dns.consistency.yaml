purpose: Do /etc/hosts and every nameserver answer, and agree?
description: The hosts file and each nameserver are queried separately. Answers that share an address count as agreeing.
findings:
  hosts-file-differs:
    message: /etc/hosts overrides DNS with another address
    fixes:
      - where: node
        applicability: manual
        description: Unless it is deliberate, remove or correct the line for {{name}} in /etc/hosts. Pods use DNS and never see it.
  nameservers-differ:
    message: The result depends on which nameserver answers
    fixes:
      - where: node
        applicability: manual
        description: List only nameservers that resolve {{name}} in /etc/resolv.conf. Pods pick among them at random.
  nameserver-down:
    message: A nameserver does not answer, which slows or breaks some lookups
    transient: true
    fixes:
      - where: node
        applicability: manual
        description: Remove it from /etc/resolv.conf, or repair it.
