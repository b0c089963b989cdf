//! From what the provider says of a person to their tenant and role.

use inquiro_store::sessions::Session;
use inquiro_text::{one_line, shorten};
use inquiro_workflow::limits::check_name;
use serde::Serialize;
use serde_json::Value;

use crate::AccessRole;

/// Among a role's values, it stands for everyone whom the provider signs in.
const EVERYONE: &str = "*";
const MAX_NAME_CHARS: usize = 200;

#[derive(Serialize)]
pub enum TenantRule {
    Fixed(String),
    FromClaim(String),
}

/// Who gets in. With no grants, nobody does.
#[derive(Serialize)]
pub struct Admission {
    pub role_claim: String,
    /// A value of that claim, and the role that it gives.
    pub grants: Vec<(String, AccessRole)>,
    pub tenant: TenantRule,
}

impl Admission {
    /// Whether a claim that could change the outcome is absent.
    pub(super) fn lacks_a_claim(&self, claims: &Value) -> bool {
        let reads_role = self.grants.iter().any(|(value, _)| value != EVERYONE);
        (reads_role && find(claims, &self.role_claim).is_none())
            || matches!(&self.tenant, TenantRule::FromClaim(name) if find(claims, name).is_none())
    }

    /// The error says why not, to the person.
    pub(super) fn admit(&self, claims: &Value) -> Result<Session, String> {
        let own = values(claims, &self.role_claim);
        let granted =
            self.grants.iter().filter(|(value, _)| value == EVERYONE || own.contains(&value.as_str()));
        let role = granted.map(|(_, role)| role).max().ok_or_else(|| match own.is_empty() {
            true => format!(
                "the provider vouches for no “{}” of yours, so you have no role here",
                self.role_claim
            ),
            false => format!("nothing in your “{}” gives you a role here", self.role_claim),
        })?;
        let tenant = match &self.tenant {
            TenantRule::Fixed(tenant) => tenant.as_str(),
            TenantRule::FromClaim(name) => match values(claims, name)[..] {
                [tenant] if check_name("a tenant's name", tenant).is_ok() => tenant,
                _ => return Err(format!("your “{name}” must name exactly one tenant")),
            },
        };
        Ok(Session { tenant: tenant.into(), role: role.to_string(), name: name_in(claims) })
    }
}

/// A name with dots is first taken whole, as Auth0 has it, and then as a path, as Keycloak does.
fn find<'a>(claims: &'a Value, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| name.split('.').try_fold(claims, |within, key| within.get(key)))
}

fn values<'a>(claims: &'a Value, name: &str) -> Vec<&'a str> {
    match find(claims, name) {
        // Many providers let a person type any address.
        _ if name == "email" && claims["email_verified"] != true => vec![],
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
        single => single.and_then(Value::as_str).into_iter().collect(),
    }
}

fn name_in(claims: &Value) -> String {
    let names = ["name", "preferred_username", "email", "sub"].into_iter();
    let mut names =
        names.filter_map(|claim| claims[claim].as_str().map(|name| one_line(&name.replace('\0', ""))));
    shorten(&names.find(|name| !name.is_empty()).unwrap_or_default(), MAX_NAME_CHARS)
}
