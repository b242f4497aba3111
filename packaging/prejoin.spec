# packaging/build supplies the tree, the version and the summary.
%global _binary_payload w9.gzdio
%global _build_id_links none
%global __os_install_post %{nil}
%global debug_package %{nil}

Name: prejoin
Version: %{release_version}
Release: 1
Summary: %{one_line}
License: Apache-2.0
AutoReqProv: no

%description
%{one_line}.

%install
mkdir -p %{buildroot}/etc/prejoin/checks.d
cp -a %{tree} %{buildroot}/usr

%files
%dir /etc/prejoin
%dir /etc/prejoin/checks.d
/usr/bin/prejoin
/usr/share/bash-completion/completions/prejoin
/usr/share/fish/vendor_completions.d/prejoin.fish
/usr/share/zsh/site-functions/_prejoin
%doc /usr/share/doc/prejoin
%doc /usr/share/man/man1/prejoin.1.gz
