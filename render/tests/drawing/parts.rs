//! Drawing less than a whole frame.

use levelwright_render::{glam::*, *};

use crate::fixture::*;

fn row() -> Scene {
    let places = [[-40.0, 40.0, 0.0], [0.0, 0.0, 0.0], [40.0, -40.0, 0.0]];
    Scene::of(
        [RED, GREEN, BLUE].iter().zip(places).map(|(&it, to)| at(squares(&[it]), to)).collect(),
    )
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_window_holds_the_pixels_of_the_whole_picture_and_culls_what_is_outside_it() {
    let settings = Settings { antialias: true, ..crisp() };
    let (whole, window) =
        (Shot::with(&row(), &from(64.0), &settings), Window { at: [5, 9], size: [30, 21] });
    let mut settings = Settings { window: Some(window), ..settings };
    let part = Shot::with(&row(), &from(64.0), &settings);
    assert!(
        part.0.rgba == Vec::from_iter(window.rows(SIDE).flat_map(|row| whole.0.rgba[row].to_vec()))
    );
    assert_eq!((part.0.size, part.0.stats.copies, part.count(RED)), ([30, 21], 1, 20 * 16));
    let ids = renderer().ids(&row(), &from(64.0), &settings, &mut []).unwrap();
    assert_eq!([[24, 24], [64, 64]].map(|pixel| Some(ids.at(pixel)?.object)), [Some(0), None]);
    settings.window = Some(Window { at: [100, 0], ..window });
    assert!(renderer().picture(&row(), &front(), &settings, &mut []).is_err());
}

#[test]
#[ignore = "needs a graphics adapter"]
fn drawing_over_a_backdrop_equals_drawing_all_at_once() {
    for antialias in [false, true] {
        let (settings, view) = (Settings { antialias, ..crisp() }, from(70.0));
        let (_, backdrop) = renderer().backdrop(&row(), &view, &settings, &mut []).unwrap();
        for depth in [-5.0, 5.0] {
            let (mover, mut all) = (at(squares(&[WHITE]), [7.3, 4.1, depth]), row());
            all.objects.push(mover.clone());
            let whole = Shot::with(&all, &view, &settings);
            let over =
                renderer().picture_over(&backdrop, &Scene::of(vec![mover]), &view, &settings);
            assert!(over.unwrap().rgba == whole.0.rgba, "{antialias} {depth}");
        }
        let other = Settings { antialias: !antialias, ..settings };
        assert!(renderer().picture_over(&backdrop, &row(), &view, &other).is_err());
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_limit_on_triangles_leaves_out_the_smallest_but_never_the_ground() {
    let mut scene = row();
    for (object, scale) in scene.objects.iter_mut().zip([0.5, 3.0, 1.0]) {
        object.transform.matrix3 *= scale;
    }
    for (most, shown) in [(4, [true; 3]), (2, [false, true, true]), (0, [false, true, false])] {
        let shot =
            Shot::with(&scene, &front(), &Settings { most_triangles: Some(most), ..crisp() });
        assert_eq!([RED, GREEN, BLUE].map(|color| shot.count(color) > 0), shown);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_holdout_leaves_only_its_outline_which_widens_with_the_pixel_scale() {
    let line = Pass::outline(Outline::hull(Width::Pixels(2.0)), Vec4::ONE);
    let passes = vec![Pass { blend: Blend::Holdout, ..Pass::default() }, line];
    let scene = Scene::of(vec![at(Mesh { passes, ..squares(&[RED]) }, [0.0; 3])]);
    let shot = Shot::with(&scene, &front(), &Settings { pixel_scale: 2.0, ..crisp() });
    assert_eq!(
        [0, 9, 10, 13, 14].map(|x| shot.at(x, 0)),
        [BACKGROUND, BACKGROUND, WHITE, WHITE, BACKGROUND]
    );
}
