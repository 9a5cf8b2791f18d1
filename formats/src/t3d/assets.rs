//! The triangles that T3D lacks, from a folder of glTF files named after the assets.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::{DAffine3, DMat3, DVec3, Vec3};
use hashbrown::HashMap;
use levelwright_geom::{Bounds, parallel};
use levelwright_world::{Flags, Geometry, LevelId, Mesh, MeshId, Section, Unread, World};

use super::{Shape, value};
use crate::{
    Files, OpenOptions, ReadError,
    batching::instructs_importers,
    disk::{self, Confinement, Seen},
    look::{LookId, Looks, MaterialLook, MeshLook, Paint, Pixels, Topology, Warnings},
};

/// From glTF's metres with Y up. It mirrors, as Unreal's axes are left-handed.
const TO_UNREAL: DMat3 = DMat3::from_cols(
    DVec3::new(100.0, 0.0, 0.0),
    DVec3::new(0.0, 0.0, 100.0),
    DVec3::new(0.0, 100.0, 0.0),
);
/// An asset's file becomes one mesh, so one that repeats a mesh can grow beyond its size.
const MOST_TRIANGLES: usize = 50_000_000;

pub struct Assets {
    confinement: Confinement,
    /// The files of the folder, by their names in lower case; `None` if there is no folder.
    listing: Option<HashMap<String, Vec<PathBuf>>>,
    /// For each file, the asset that was given it.
    owners: HashMap<PathBuf, String>,
    read: Vec<Asset>,
    /// By mesh, its index in `read`.
    of_mesh: Vec<Option<u32>>,
    seen: Vec<Seen>,
    by_file: HashMap<PathBuf, Result<u32, String>>,
}

struct Asset {
    world: World,
    files: Files,
    /// Each of the file's meshes with what takes it into the asset.
    pieces: Vec<(MeshId, DAffine3)>,
    geometry: Geometry,
    bounds: Bounds,
}

impl Asset {
    fn read(path: &Path, confinement: &Confinement) -> Result<Self, String> {
        let paths = [path.to_path_buf()];
        let opened = Files::open_within(&paths, &OpenOptions::default(), confinement.clone());
        let (world, files) = opened.map_err(|error| error.to_string())?;
        let (mut pieces, mut count) = (Vec::new(), 0);
        let (mut positions, mut triangles, mut sections) = (Vec::new(), Vec::new(), Vec::new());
        let unseen = Flags::HIDDEN | Flags::EDITOR_ONLY | Flags::COLLIDER_ONLY;
        let stand_ins = files.looks().level(LevelId(0), &mut Vec::new()).details;
        let stand_ins =
            Vec::from_iter(stand_ins.values().flat_map(|it| &it.stand_ins).map(|it| it.0));
        for (id, object) in world.placed().filter_map(|id| Some((id, world.object(id)?))) {
            let Some((mesh, own)) = object.mesh.and_then(|id| Some((id, world.mesh(id)?))) else {
                continue;
            };
            let is_shown = world
                .level_of(id)
                .is_some_and(|(_, scenes)| scenes.contains(&world.levels()[0].default_scene));
            if !is_shown
                || object.flags.intersects(unseen)
                || instructs_importers(&object.name)
                || stand_ins.contains(&id)
            {
                continue;
            }
            let geometry = object.unread.as_deref().map_or(own.geometry.as_ref(), Err);
            let geometry = geometry.map_err(|why| format!("{}: {}", path.display(), why.reason))?;
            count += geometry.triangles.len().max(geometry.positions.len()).max(1)
                * object.instances.as_ref().map_or(1, |all| all.count() as usize);
            if count > MOST_TRIANGLES {
                return Err(format!("{} has over {MOST_TRIANGLES} triangles", path.display()));
            }
            let frame = DAffine3::from_mat3(TO_UNREAL) * world.transform_of(id.into());
            let copies = object.instances.as_ref().map_or(vec![frame], |all| {
                all.present().map(|slot| frame * all.get(slot).to_affine()).collect()
            });
            for frame in copies {
                let (base, start) = (positions.len() as u32, triangles.len() as u32);
                positions.extend(moved(&geometry.positions, &frame));
                triangles.extend(
                    geometry.triangles.iter().map(|&it| wound(it, &frame).map(|at| at + base)),
                );
                sections.extend(geometry.sections.iter().map(|section| Section {
                    triangles: section.triangles.start + start..section.triangles.end + start,
                    ..section.clone()
                }));
                pieces.push((mesh, frame));
            }
        }
        if pieces.is_empty() || !positions.iter().all(|position| position.is_finite()) {
            return Err(format!("{} places no mesh that can be used", path.display()));
        }
        let bounds = Bounds::of_points(&positions);
        let geometry =
            Geometry { positions: positions.into(), triangles: triangles.into(), sections };
        Ok(Self { world, files, pieces, geometry, bounds })
    }
}

fn moved<'a>(points: &'a [Vec3], frame: &'a DAffine3) -> impl Iterator<Item = Vec3> + 'a {
    points.iter().map(|point| frame.transform_point3(point.as_dvec3()).as_vec3())
}

/// So that its front still faces out after `frame`.
fn wound([a, b, c]: [u32; 3], frame: &DAffine3) -> [u32; 3] {
    if frame.matrix3.determinant() < 0.0 { [a, c, b] } else { [a, b, c] }
}

/// How many of the folders above an asset a file is under too.
fn shared_folders(file: &Path, asset: &str) -> usize {
    let folders = file.iter().rev().zip(asset.rsplit('/')).skip(1);
    folders.take_while(|(ours, theirs)| ours.eq_ignore_ascii_case(theirs)).count()
}

impl Assets {
    pub fn new(confinement: Confinement) -> Self {
        Self {
            confinement,
            listing: None,
            owners: HashMap::new(),
            read: Vec::new(),
            of_mesh: Vec::new(),
            seen: Vec::new(),
            by_file: HashMap::new(),
        }
    }

    /// Looks for meshes in this folder and below it.
    pub fn list(&mut self, folder: &Path) -> Result<(), ReadError> {
        if !self.confinement.admit_input(folder)?.is_dir() {
            let why = io::Error::new(io::ErrorKind::NotFound, "there is no such folder of meshes");
            return Err(ReadError::at(folder)(why));
        }
        let listing = self.listing.insert(HashMap::new());
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
            let file = entry.map_err(|error| ReadError::at(folder)(error.into()))?.into_path();
            let stem = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
            if ["glb", "gltf"].iter().any(|extension| disk::has_extension(&file, extension)) {
                listing.entry(stem).or_default().push(file);
            }
        }
        Ok(())
    }

    /// The one file that is the asset's, or else why there is none.
    fn file_of(&self, asset: &str, names: &[&str]) -> Result<&PathBuf, String> {
        let name = names[0];
        let Some(listing) = &self.listing else {
            return Err(format!("T3D holds no triangles: give --meshes a folder with {name}.glb"));
        };
        let files = names.iter().find_map(|name| listing.get(&name.to_lowercase()));
        let files = files.ok_or_else(|| format!("the folder of meshes has no {name}.glb"))?;
        let most = files.iter().map(|file| shared_folders(file, asset)).max();
        let mut best = files.iter().filter(|file| Some(shared_folders(file, asset)) == most);
        match (best.next(), best.find(|other| other.parent() != files[0].parent())) {
            (Some(file), None) => Ok(file),
            _ => Err(format!("several files could be {asset}: put each under its asset's folders")),
        }
    }

    /// A mesh for each of the world's next shapes.
    pub(super) fn meshes<'s>(&mut self, shapes: impl Iterator<Item = &'s Shape>) -> Vec<Mesh> {
        let wanted = Vec::from_iter(shapes.map(|shape| {
            let (path, name) = match shape {
                Shape::Asset(path) | Shape::FoliageType(path) => (&**path, value::short_name(path)),
                Shape::Landscape(label) => (&**label, &**label),
                Shape::None => return (shape, "", "", Err(String::new())),
                Shape::Unknown(reason, _) => return (shape, "", "", Err(reason.clone())),
            };
            let names = [name.trim_end_matches("_FoliageType"), name];
            (shape, path, names[0], self.file_of(path, &names).cloned())
        }));
        // Of two assets with one name, a file is the one's whose folders it is under.
        let mut is_contested = HashMap::new();
        for (_, path, _, file) in wanted.iter().filter(|it| matches!(it.0, Shape::Asset(_))) {
            let Ok(file) = file else { continue };
            let owner = self.owners.entry(file.clone()).or_insert_with(|| (*path).into());
            let order = shared_folders(file, path).cmp(&shared_folders(file, owner));
            if order.is_ge() && !owner.eq_ignore_ascii_case(path) {
                is_contested.insert(file.clone(), order.is_eq());
                *owner = (*path).into();
            }
        }
        let mut new = Vec::from_iter(wanted.iter().filter_map(|it| it.3.as_ref().ok()));
        new.retain(|file| !self.by_file.contains_key(*file));
        new.sort_unstable();
        new.dedup();
        self.seen
            .extend(new.iter().filter_map(|file| Some(Seen::now(file, disk::resolve(file).ok()?))));
        let read = parallel::map(new.len(), |at| Asset::read(new[at], &self.confinement));
        for (file, asset) in new.into_iter().zip(read) {
            let index = self.read.len() as u32;
            self.by_file.insert(file.clone(), asset.map(|it| self.read.push(it)).map(|()| index));
        }

        let meshes = wanted.into_iter().map(|(shape, path, name, file)| {
            let index = file.and_then(|file| {
                let is_anothers = is_contested.get(&file) == Some(&true)
                    || self.owners.get(&file).is_some_and(|it| !it.eq_ignore_ascii_case(path));
                if is_anothers && matches!(shape, Shape::Asset(_)) {
                    return Err(format!(
                        "two assets are called {name}: put {path} under its folders"
                    ));
                }
                self.by_file[&file].clone()
            });
            self.of_mesh.push(index.as_ref().ok().copied());
            let (asset, name) = (index.map(|index| &self.read[index as usize]), Arc::from(name));
            let bounds = match (shape, &asset) {
                (_, Ok(asset)) => asset.bounds,
                (Shape::Unknown(_, bounds), _) => *bounds,
                _ => Bounds::EVERYWHERE,
            };
            let geometry = asset.map(|it| it.geometry.clone()).map_err(|reason| Unread { reason });
            Mesh { name, geometry, bounds }
        });
        meshes.collect()
    }

    pub fn dependencies(&self) -> Vec<(&Seen, Option<&[u8]>)> {
        let buffers = self.read.iter().flat_map(|asset| asset.files.format.dependencies());
        self.seen.iter().map(|seen| (seen, None)).chain(buffers).collect()
    }

    /// A look's level is the index of its asset here, and zero in the asset's own file.
    fn source(&self, id: LookId) -> Option<(&dyn Looks, LookId)> {
        let asset = self.read.get(id.level.0 as usize)?;
        Some((asset.files.looks(), LookId { level: LevelId(0), ..id }))
    }
}

impl Looks for Assets {
    fn mesh(&self, _: &World, id: MeshId, warnings: &mut Warnings) -> MeshLook {
        let Some(&Some(index)) = self.of_mesh.get(id.0 as usize) else {
            return MeshLook::default();
        };
        let (asset, mut parts) = (&self.read[index as usize], Vec::new());
        for (mesh, frame) in &asset.pieces {
            let turn = frame.matrix3.inverse().transpose().as_mat3();
            for mut part in asset.files.looks().mesh(&asset.world, *mesh, warnings).parts {
                part.positions = Vec::from_iter(moved(&part.positions, frame)).into();
                let normals =
                    part.normals.iter().map(|&normal| (turn * normal).normalize_or_zero());
                (part.normals, part.skin, part.morphs) =
                    (Vec::from_iter(normals).into(), Vec::new(), Vec::new());
                if part.topology == Topology::Triangles {
                    part.indices
                        .as_chunks_mut()
                        .0
                        .iter_mut()
                        .for_each(|it| *it = wound(*it, frame));
                }
                if let Paint::Stored(material) = &mut part.paint {
                    material.level = LevelId(index);
                }
                parts.push(part);
            }
        }
        MeshLook { parts, weights: Vec::new() }
    }

    fn material(&self, id: LookId, warnings: &mut Warnings) -> MaterialLook {
        let Some((looks, own)) = self.source(id) else { return MaterialLook::default() };
        let mut look = MaterialLook { details: None, ..looks.material(own, warnings) };
        let textures = look.texture.iter_mut().chain(&mut look.emissive_texture);
        textures.flat_map(|texture| &mut texture.images).for_each(|image| image.level = id.level);
        look
    }

    fn image(&self, id: LookId) -> Result<Pixels, String> {
        let (looks, own) = self.source(id).ok_or("there is no such image")?;
        looks.image(own)
    }
}
