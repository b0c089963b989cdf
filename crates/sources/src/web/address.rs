//! Keeps fetches off addresses that are not public, so that a page or a result cannot point at the inside.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, LazyLock};

use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// IANA's special-purpose ranges. IPv6 is public only inside 2000::/3, less those listed here.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
        192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
        ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20";
    ranges.split_whitespace().map(|range| range.parse().expect("a fixed range")).collect()
});

#[derive(Clone, Default)]
pub struct AddressGuard {
    allowed: Arc<Vec<IpNet>>,
}

impl AddressGuard {
    /// `allowed` is a comma-separated list of CIDRs or addresses that may be reached although they are not public.
    pub fn allowing(allowed: &str) -> Result<Self, String> {
        let parse = |range: &str| {
            let single = || range.parse::<IpAddr>().map(IpNet::from);
            range
                .parse()
                .or_else(|_| single())
                .map_err(|_| format!("`{range}` is not a CIDR such as 10.1.0.0/16"))
        };
        let ranges = allowed.split(',').map(str::trim).filter(|range| !range.is_empty());
        Ok(Self { allowed: Arc::new(ranges.map(parse).collect::<Result<_, _>>()?) })
    }

    pub fn permits(&self, address: IpAddr) -> bool {
        let address = match address.to_canonical() {
            // NAT64 leads to the IPv4 address in its last 32 bits.
            IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
                Ipv4Addr::from(v6.to_bits() as u32).into()
            }
            other => other,
        };
        let is_in = |ranges: &[IpNet]| ranges.iter().any(|range| range.contains(&address));
        is_in(&self.allowed) || !is_in(&NOT_PUBLIC)
    }

    /// A literal address never reaches the resolver, so it is checked here.
    pub(super) fn check_literal(&self, url: &Url) -> Result<(), String> {
        let literal = match url.host() {
            Some(Host::Ipv4(address)) => IpAddr::from(address),
            Some(Host::Ipv6(address)) => IpAddr::from(address),
            _ => return Ok(()),
        };
        if self.permits(literal) { Ok(()) } else { Err(refusal(&literal.to_string())) }
    }

    /// For a request through a proxy, which looks the name up again and may take any of its addresses.
    pub(super) async fn check_name(&self, url: &Url) -> Result<(), String> {
        let Some(Host::Domain(name)) = url.host() else { return self.check_literal(url) };
        let mut found = tokio::net::lookup_host((name, 0)).await.map_err(|error| {
            format!("{name} cannot be looked up here, so its address cannot be checked ({error})")
        })?;
        if found.all(|found| self.permits(found.ip())) { Ok(()) } else { Err(refusal(name)) }
    }
}

fn refusal(host: &str) -> String {
    format!("{host} is not a public address; INQUIRO_FETCH_ALLOW can allow it")
}

/// The connection uses the very addresses that were checked, so a name cannot change its answer in between.
impl Resolve for AddressGuard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let permitted: Vec<SocketAddr> = found.filter(|found| guard.permits(found.ip())).collect();
            if permitted.is_empty() {
                return Err(refusal(name.as_str()).into());
            }
            Ok(Box::new(permitted.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_pass_unless_others_are_allowed() {
        let guard = AddressGuard::allowing("10.1.0.0/16, fd00::7").unwrap();
        let permits = |address: &str| guard.permits(address.parse().unwrap());
        let public =
            "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808 10.1.2.3 fd00::7";
        let private = "0.0.0.0 10.2.0.1 100.64.0.1 127.0.0.2 169.254.1.1 172.31.255.255 192.168.0.1 198.18.0.1 224.0.0.1 \
            255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::7f00:1 64:ff9b::7f00:1 2002:7f00:1:: 2001::1 fd00::8 fe80::1 ff02::1";
        public.split_whitespace().for_each(|address| assert!(permits(address), "{address}"));
        private.split_whitespace().for_each(|address| assert!(!permits(address), "{address}"));
        assert!(AddressGuard::allowing("10.0.0.0/33").is_err());
    }

    #[test]
    fn every_spelling_of_a_literal_is_checked() {
        for url in [
            "http://2130706433/",
            "http://0x7f.1/",
            "http://017700000001/",
            "http://[::ffff:7f00:1]/",
            "http://a@127.1/",
        ] {
            assert!(AddressGuard::default().check_literal(&url.parse().unwrap()).is_err(), "{url}");
        }
    }
}
