//! Looks up the quotes of two runs of a schedule in each other's sources. No model is needed for that.

use inquiro_evidence::Span;
use inquiro_workflow::step::Outcome;

use crate::{Call, Port, Reply};

pub(crate) async fn look_up(earlier: Vec<Span>, current: Vec<Span>, port: &dyn Port) -> Outcome {
    let ask = async |call| match port.call(call).await {
        Ok(Reply::Standing(standing)) => standing,
        _ => vec![],
    };
    Outcome::Compared {
        still_stand: ask(Call::StillStand(earlier)).await,
        stood_before: ask(Call::StoodBefore(current)).await,
    }
}
