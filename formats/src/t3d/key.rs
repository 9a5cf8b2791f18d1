//! What each property means to us. One that is not listed is taken to change how a mesh looks or
//! behaves, so it must be equal within a batch, and the batch gets it.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Mesh,
    Location,
    Rotation,
    Scale,
    /// Of location, rotation or scale.
    Absolute(u8),
    AttachParent,
    AttachSocket,
    CreationMethod,
    Instance,
    InstanceData,
    /// What the engine keeps about instances, and must work out again when they change.
    InstanceCache,
    /// What the engine works out by itself.
    Derived,
    Painted,
    ComponentTags,
    /// One of those tags that is ours, and says how a plant stands.
    Seat,
    Root,
    /// It only lists an actor's components.
    Listing,
    Label,
    Folder,
    /// One of the three by which a merged actor is kept out of sight.
    Hidden,
    HiddenInEditor,
    EditorOnly,
    /// It belongs to one actor, and matters only in the editor.
    Personal,
    ParentComponent,
    /// Unreal Engine 3 placed an actor with it.
    OldPlacement,
    Other,
    /// The line has no `=`.
    NoProperty,
}

impl Key {
    /// `name` may end in an index. Unreal ignores its case.
    pub fn of(name: &str, has_value: bool) -> Self {
        let (mut buffer, mut length) = ([0; 40], 0);
        for (lower, letter) in buffer.iter_mut().zip(name.bytes()) {
            if letter == b'(' || letter == b'[' {
                break;
            }
            (*lower, length) = (letter.to_ascii_lowercase(), length + 1);
        }
        match &buffer[..length] {
            b"customproperties" => Self::Derived,
            name if name.starts_with(b"customproperties customloddata") => Self::Painted,
            name if name.starts_with(b"customproperties ") => Self::Other,
            _ if !has_value => Self::NoProperty,
            b"staticmesh" => Self::Mesh,
            b"relativelocation" => Self::Location,
            b"relativerotation" => Self::Rotation,
            b"relativescale3d" => Self::Scale,
            b"babsolutelocation" => Self::Absolute(0),
            b"babsoluterotation" => Self::Absolute(1),
            b"babsolutescale" => Self::Absolute(2),
            b"attachparent" => Self::AttachParent,
            b"attachsocketname" => Self::AttachSocket,
            b"creationmethod" => Self::CreationMethod,
            b"perinstancesmdata" => Self::Instance,
            b"perinstancesmcustomdata" => Self::InstanceData,
            b"sortedinstances"
            | b"instancereordertable"
            | b"numbuiltinstances"
            | b"numbuiltrenderinstances"
            | b"builtinstancebounds"
            | b"unbuiltinstancebounds"
            | b"unbuiltinstanceboundslist"
            | b"cachemeshextendedbounds"
            | b"instancecounttorender"
            | b"occlusionlayernumnodes"
            | b"translatedinstancespaceorigin"
            | b"cachedbounds" => Self::InstanceCache,
            b"staticmeshimportversion"
            | b"staticmeshderiveddatakey"
            | b"materialstreamingrelativeboxes"
            | b"streamingtexturedata"
            | b"visibilityid"
            | b"loddata"
            | b"irrelevantlights"
            | b"cachedmaxdrawdistance"
            | b"bhascachedstaticlighting"
            | b"instancingrandomseed"
            | b"additionalrandomseeds"
            | b"attachchildren"
            | b"bnetaddressable"
            | b"ucsserializationindex"
            | b"bvisualizecomponent"
            | b"bhasperinstancehitproxies" => Self::Derived,
            b"componenttags" => Self::ComponentTags,
            b"rootcomponent" => Self::Root,
            b"staticmeshcomponent" | b"instancecomponents" | b"blueprintcreatedcomponents" => {
                Self::Listing
            }
            b"actorlabel" => Self::Label,
            b"folderpath" => Self::Folder,
            b"bhidden" => Self::Hidden,
            b"bhiddened" => Self::HiddenInEditor,
            b"biseditoronlyactor" => Self::EditorOnly,
            b"actorguid" | b"actorinstanceguid" | b"folderguid" | b"blocklocation" | b"layers"
            | b"pivotoffset" | b"spritescale" | b"groupactor" => Self::Personal,
            b"parentcomponent" | b"parentcomponentactor" => Self::ParentComponent,
            b"location" | b"drawscale" | b"drawscale3d" => Self::OldPlacement,
            _ => Self::Other,
        }
    }
}
