//! Generators for property tests.

use glam::Vec4;
use proptest::{prelude::*, sample::select};

use crate::{Bias, Blend, Cull, DepthTest, Outline, OutlineKind, Pass, Width};

/// Either kind, with a width in pixels or in the world, and perhaps a fade.
pub fn outline() -> impl Strategy<Value = Outline> {
    let kind =
        prop_oneof![Just(OutlineKind::Hull), (0.01..1f32).prop_map(OutlineKind::DepthOffset)];
    let width =
        prop_oneof![(0.5..8f32).prop_map(Width::Pixels), (0.01..0.2f32).prop_map(Width::World)];
    let fade = prop::option::of((1.0..20f32).prop_map(|from| [from, 2.0 * from]));
    (kind, width, fade).prop_map(|(kind, width, fade)| Outline { kind, width, fade })
}

/// An outline or a mesh's own materials, with any of the switches of a pass.
pub fn pass() -> impl Strategy<Value = Pass> {
    let cull = select(&[Cull::Auto, Cull::Back, Cull::Front, Cull::None][..]);
    let depth_test =
        select(&[DepthTest::Nearer, DepthTest::Equal, DepthTest::Behind, DepthTest::Always][..]);
    let blend = select(
        &[Blend::Auto, Blend::Opaque, Blend::Alpha, Blend::Add, Blend::Multiply, Blend::Holdout][..],
    );
    let bias = (-4..4, -2.0..2f32).prop_map(|(constant, slope)| Bias { constant, slope });
    (prop::option::of(outline()), cull, depth_test, blend, bias, any::<Option<bool>>()).prop_map(
        |(outline, cull, depth_test, blend, bias, writes_depth)| {
            let plain = outline.map_or_else(Pass::default, |it| Pass::outline(it, Vec4::W));
            Pass { cull, depth_test, blend, bias, writes_depth, ..plain }
        },
    )
}
