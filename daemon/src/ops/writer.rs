//! Turns verdicts on numbered plants into findings on named objects.

use std::sync::Arc;

use levelwright_foliage::{Fault, Plants};
use levelwright_geom::parallel;
use levelwright_world::World;

use super::{
    Finding, Rule, Severity,
    finding::{self, Detail, Subject},
    survey::{Judged, Stage},
};

pub(super) fn findings_of<'a>(
    world: &'a World,
    Judged { stage, verdicts, copies }: &'a Judged,
) -> impl Iterator<Item = Finding> + 'a {
    let unread = stage.unread.iter().map(|(id, reason)| Finding {
        rule: Rule::Unread,
        severity: Severity::Error,
        subject: Arc::new(Subject::new(world, *id, "".into(), stage.metre)),
        instance: None,
        position: world.transform_of((*id).into()).translation,
        distance: None,
        detail: Detail::Text(reason.clone()),
        unfixed: None,
    });
    let faults = parallel::map_ranges(verdicts.faults.len(), 4096, |part| {
        let mut writer = Writer::new(world, stage);
        verdicts.faults[part].iter().map(|fault| writer.fault(fault)).collect::<Vec<_>>()
    });
    let mut writer = Writer::new(world, stage);
    let stacks = copies
        .chunk_by(|a, b| a.original == b.original)
        .map(move |stack| writer.stack(stack[0].original, stack.len() as u32));
    unread.chain(faults.into_iter().flatten()).chain(stacks)
}

/// Makes findings. Those on one stand share their names, so it is fastest with plants in order.
pub(super) struct Writer<'a> {
    world: &'a World,
    stage: &'a Stage,
    last: Option<Arc<Subject>>,
}

impl<'a> Writer<'a> {
    pub fn new(world: &'a World, stage: &'a Stage) -> Self {
        Self { world, stage, last: None }
    }

    pub fn fault(&mut self, fault: &Fault) -> Finding {
        let (world, stage, rule) = (self.world, self.stage, Rule::from(fault.rule));
        let detail = match (rule, fault.ground, fault.slope) {
            (Rule::WrongLevel, Some(ground), _) => {
                Detail::Text(stage.sub_levels[stage.land.sub_level_of(ground) as usize].name(world))
            }
            (Rule::StaleBase, Some(ground), _) => {
                Detail::Text(finding::label(world, stage.land.piece_of(ground).object).into())
            }
            (_, _, Some(slope)) => {
                let limit = stage.flora.variety_of(fault.plant).treatment.species.max_slope;
                Detail::Slope {
                    degrees: slope.to_degrees(),
                    limit: limit.unwrap_or(0.0).to_degrees(),
                }
            }
            _ => Detail::None,
        };
        let (subject, instance) = self.subject(fault.plant);
        Finding {
            rule,
            severity: fault.severity.into(),
            subject,
            instance,
            position: fault.position,
            distance: fault.gap,
            detail,
            unfixed: None,
        }
    }

    /// The one finding on a plant and its copies.
    pub fn stack(&mut self, original: u32, copies: u32) -> Finding {
        let (subject, instance) = self.subject(original);
        let position =
            self.stage.flora.plant(original).map(|plant| plant.position()).unwrap_or_default();
        Finding {
            rule: Rule::Duplicate,
            severity: Severity::Warning,
            subject,
            instance,
            position,
            distance: None,
            detail: Detail::Copies(copies),
            unfixed: None,
        }
    }

    fn subject(&mut self, plant: u32) -> (Arc<Subject>, Option<(u32, u32)>) {
        let (flora, stand) = (&self.stage.flora, self.stage.flora.stand_of(plant));
        self.last.take_if(|last| last.id != stand.named);
        let subject = self.last.get_or_insert_with(|| {
            let species = flora.varieties[stand.variety as usize].name.clone();
            let mut subject = Subject::new(self.world, stand.named, species, self.stage.metre);
            subject.others.extend(stand.movers.iter().filter(|&&it| it != stand.named));
            Arc::new(subject)
        });
        let instance = stand
            .instances
            .as_ref()
            .map(|instances| (plant - stand.first, instances.index_of(plant - stand.first)));
        (subject.clone(), instance)
    }
}
